// A worker's timers keep their pace in a hidden tab. Each beat waits for the page's
// answer, so that beats cannot pile up behind a busy page.
onmessage = () => setTimeout(() => postMessage(null), 12);
onmessage();
