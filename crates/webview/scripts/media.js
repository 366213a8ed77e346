// WebKit's player cannot read the plugin's scheme. This fetches the file and gives it to the element as its
// `srcObject`, which outranks `src` and <source> and leaves both as the page wrote them.
({ maxBytes }) => {
  const media = HTMLMediaElement.prototype;
  const { load, pause, play } = media;
  const nativeFetch = window.fetch.bind(window);
  /** By element: `{ url, blob, ready, wantsToPlay }`. */
  const loads = new WeakMap();

  const ownUrlOf = (element) => {
    const playable = ({ localName, type }) => localName === "source" && (!type || element.canPlayType(type));
    const { src } = element.hasAttribute("src") ? element : ([...element.children].find(playable) ?? {});
    return src?.startsWith(`${window.origin}/`) ? src : undefined;
  };

  // An empty blob has the element report the failure in its usual way.
  const read = async (url) => {
    const response = await nativeFetch(url);
    if (response.ok && Number(response.headers.get("content-length")) <= maxBytes) return response.blob();
    await response.body?.cancel();
    return new Blob();
  };

  const sourceChanges = new MutationObserver((changes) => changes.forEach(({ target }) => follow(target)));

  function follow(element, isWanted = element.preload !== "none" || element.autoplay) {
    const url = ownUrlOf(element);
    if (loads.get(element)?.url !== url) forget(element);
    if (!url) return undefined;
    if (!loads.has(element)) {
      loads.set(element, { url });
      element.addEventListener("error", hideFirstFailure, true);
      sourceChanges.observe(element, { attributeFilter: ["src"] });
    }
    const state = loads.get(element);
    if (isWanted) {
      state.ready ??= read(url)
        .catch(() => new Blob())
        .then((blob) => {
          if (loads.get(element) !== state) return;
          element.srcObject = state.blob = blob;
          // Left to itself, WebKit never buffers enough of a blob to start.
          if (element.autoplay && state.wantsToPlay !== false) play.call(element).catch(() => {});
        });
    }
    return state;
  }

  function forget(element) {
    if (element.srcObject && element.srcObject === loads.get(element)?.blob) element.srcObject = null;
    loads.delete(element);
  }

  /** WebKit tries the URL itself meanwhile. */
  function hideFirstFailure(event) {
    const element = event.target instanceof HTMLSourceElement ? event.target.parentNode : event.target;
    if (!(element instanceof HTMLMediaElement)) return;
    const state = follow(element, true);
    if (state && !state.blob) event.stopImmediatePropagation();
  }

  window.addEventListener("error", hideFirstFailure, true);

  // Events of an element outside the document do not come by the window.
  const src = Object.getOwnPropertyDescriptor(media, "src");
  Object.defineProperty(media, "src", {
    ...src,
    set(url) {
      forget(this);
      src.set.call(this, url);
      follow(this);
    },
  });
  window.Audio = new Proxy(Audio, {
    construct(...args) {
      const element = Reflect.construct(...args);
      follow(element);
      return element;
    },
  });

  media.load = function () {
    forget(this);
    load.call(this);
    follow(this);
  };
  media.pause = function () {
    if (loads.has(this)) loads.get(this).wantsToPlay = false;
    pause.call(this);
  };
  media.play = function () {
    const state = follow(this, true);
    if (!state || state.blob) return play.call(this);
    state.wantsToPlay = true;
    return state.ready.then(() => {
      if (state.blob && state.wantsToPlay) return play.call(this);
      throw new DOMException("The play() request was interrupted.", "AbortError");
    });
  };
};
