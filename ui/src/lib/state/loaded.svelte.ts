import { onMount } from "svelte";
import { coalesce } from "../coalesce";
import { attempt } from "./notices.svelte";

/** A reply that is read when the calling component appears, and again when it asks. */
export class Loaded<T> {
  value = $state.raw<T>();
  load: () => Promise<unknown>;

  constructor(read: () => Promise<T>) {
    this.load = coalesce(() => attempt(async () => (this.value = await read())));
    onMount(() => void this.load());
  }
}
