// The guests that this browser keeps, in numbered slots. A tab plays as the first that no other
// tab has, so a guest outlives its tab, and two tabs can still play each other.

/** @typedef {{ token: string, name: string }} Guest */

// How long a tab has to say that a slot is its own.
const answerMs = 500;

/**
 * Takes a lock until the page closes, unless another tab has it.
 * @param {string} name
 * @returns {Promise<boolean>}
 */
async function take(name) {
  if (navigator.locks) {
    return new Promise((resolve, reject) => {
      navigator.locks.request(name, { ifAvailable: true }, (lock) => {
        resolve(Boolean(lock));
        return lock && new Promise(() => {});
      }).catch(reject);
    });
  }
  // A page from another machine, over plain HTTP, gets no locks and must ask the other tabs.
  const tabs = new BroadcastChannel(name);
  const free = await new Promise((resolve) => {
    tabs.onmessage = () => resolve(false);
    tabs.postMessage("whose?");
    setTimeout(resolve, answerMs, true);
  });
  tabs.onmessage = ({ data }) => data === "whose?" && tabs.postMessage("mine");
  if (!free) tabs.close();
  return free;
}

/** @returns {Promise<string>} the slot's key in localStorage */
async function takeSlot() {
  const before = sessionStorage.getItem("arena guest"); // after a reload
  if (before && await take(before)) return before;
  for (let n = 1; ; n++) {
    const key = `arena guest ${n}`;
    if (await take(key)) {
      sessionStorage.setItem("arena guest", key);
      return key;
    }
  }
}

/**
 * Returns this tab's guest, who has no token on a first visit, and the way to store a change.
 * Where storage is blocked or full, the guest lasts as long as the page.
 * @returns {Promise<{ guest: Guest, keep: (guest: Guest) => void }>}
 */
export async function claimGuest() {
  const guest = { token: "", name: "" };
  try {
    const key = await takeSlot();
    /** @param {Guest} changed */
    const keep = (changed) => {
      try {
        localStorage.setItem(key, JSON.stringify(changed));
      } catch (error) {
        console.warn(error);
      }
    };
    return { guest: { ...guest, ...JSON.parse(localStorage.getItem(key) ?? "{}") }, keep };
  } catch (error) {
    console.warn(error);
    return { guest, keep() {} };
  }
}
