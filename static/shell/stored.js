// What a page remembers, as JSON. Where storage is blocked, as in a sandboxed frame, it lasts for this page only.

export function recall(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(key));
  } catch {
    return null;
  }
}

export function remember(storage, key, value) {
  try {
    window[storage].setItem(key, JSON.stringify(value));
  } catch {
    // the caller keeps its own copy
  }
}
