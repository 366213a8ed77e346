// Tells the host how tall a settings page is. It runs in a script world that the plugin cannot reach.
() => {
  const pixels = (element, property) => parseFloat(getComputedStyle(element)[property]) || 0;
  const bottomOf = (element) => element.getBoundingClientRect().bottom + pixels(element, "marginBottom");
  // What is fixed to the viewport would follow the frame as it grew.
  const takesRoom = (element) =>
    element.getClientRects().length > 0 && getComputedStyle(element).position !== "fixed";

  const measure = () => {
    const { body, documentElement } = document;
    const lowest = [...body.children]
      .filter(takesRoom)
      .reduce((lowest, child) => Math.max(lowest, bottomOf(child)), bottomOf(body));
    const height = lowest + scrollY + body.scrollTop + pixels(documentElement, "paddingBottom");
    window.webkit.messageHandlers.height.postMessage(Math.ceil(height));
  };

  let pending;
  const measureSoon = () => {
    pending ??= setTimeout(() => {
      pending = undefined;
      measure();
    }, 80);
  };

  if (!document.body) return;
  new ResizeObserver(measureSoon).observe(document.body);
  // A child that is out of the flow can grow without resizing the body.
  for (const delay of [0, 250, 1000]) setTimeout(measure, delay);
};
