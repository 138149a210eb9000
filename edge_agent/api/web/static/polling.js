/** Call `step` now and then again after each pause, while the page is visible and until `signal`. */
export async function poll(signal, milliseconds, step, failed = () => {}) {
  while (!signal.aborted) {
    if (document.hidden) {
      await new Promise((resume) =>
        document.addEventListener("visibilitychange", resume, { once: true }),
      );
      continue;
    }
    await step().catch(failed);
    await new Promise((resume) => setTimeout(resume, milliseconds));
  }
}
