import { expect, test } from "vitest";
import type { AuditEvent } from "./api/generated/AuditEvent";
import { lastUses } from "./usage";

const permissions = [
  ...["code", "fs", "tool:add", "connections:home", "network:secret:key", "images:any", "network:any"],
  ...["network:host:api.a.test", "network:host:*.a.test", "network:call:b.test"],
].map((key) => ({ key }));

test.each([
  [{ event: "call", tool: "add", outcome: "TIMEOUT" }, ["tool:add", "code"]],
  [{ event: "call", tool: "add", outcome: "PERMISSION_DENIED" }, []],
  [
    { event: "fetch", host: "api.a.test", secrets: "x,key" },
    ["network:host:api.a.test", "network:secret:key"],
  ],
  [{ event: "fetch", host: "x.y.a.test" }, ["network:host:*.a.test"]],
  [{ event: "fetch", host: "a.test" }, ["network:any"]],
  [{ event: "fetch", host: "b.test" }, ["network:call:b.test"]],
  [{ event: "fetch", host: "nas.test", secrets: "home" }, ["connections:home"]],
  [{ event: "image", host: "api.a.test" }, ["network:host:api.a.test"]],
  [{ event: "image", host: "b.test" }, ["images:any"]],
  [{ event: "connect", host: "api.a.test", port: "993" }, ["network:host:api.a.test"]],
  [{ event: "use", uses: "fs" }, ["fs"]],
  [{ event: "refused", host: "b.test", permission: "fs" }, []],
])("%j uses %j", (entry, keys) => {
  expect([...lastUses([{ time: 1, ...entry } as unknown as AuditEvent], permissions).keys()]).toEqual(keys);
});

test("the latest use counts", () => {
  const entries = [1, 2].map((time) => ({ time, event: "use", uses: "fs" }) as unknown as AuditEvent);
  expect(lastUses(entries, permissions).get("fs")).toBe(2);
});
