/**
 * Runs `job` one at a time, so that an old reply never overwrites a newer one. All the calls made during
 * a run share the next, and each settles with a run that began after it.
 */
export function coalesce(job: () => Promise<unknown>): () => Promise<void> {
  let previous: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  const run = async () => {
    next = undefined;
    await job();
  };
  return () => (previous = next ??= previous.then(run, run));
}
