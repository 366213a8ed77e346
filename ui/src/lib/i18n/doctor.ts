// The command line prints the same sentences.

import en from "../../../../crates/api/words/doctor.en.json";
import zhCN from "../../../../crates/api/words/doctor.zh-CN.json";
import type { Check } from "../api/generated/Check";
import { fill } from "../text";
import { language } from "./index.svelte";

export const findingSentence = ({ finding, detail }: Check) =>
  fill((language() === "zh-CN" ? zhCN : en)[finding], { detail });
