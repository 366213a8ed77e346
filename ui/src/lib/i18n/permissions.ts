// The command line prints the same sentences, so they live with the permissions themselves.

import en from "../../../../crates/contract/words/permissions.en.json";
import zhCN from "../../../../crates/contract/words/permissions.zh-CN.json";
import type { Limitation } from "../api/generated/Limitation";
import type { Permission } from "../api/generated/Permission";
import { fill } from "../text";
import { language } from "./index.svelte";

const words = () => (language() === "zh-CN" ? zhCN : en);

export const groupTitle = (group: Permission["group"]) => words().groups[group];
export const permissionSentence = ({ kind, facts }: Permission) => fill(words().kinds[kind], facts);
export const limitationSentence = ({ kind, facts }: Limitation) => fill(words().limitations[kind], facts);
