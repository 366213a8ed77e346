import type { SkillReader } from "./api/generated/SkillReader";

export const FULL_ACCESS = "node:full-access";

export const SKILL_READERS: Record<SkillReader, string> = { "claude-code": "Claude Code", codex: "Codex" };
