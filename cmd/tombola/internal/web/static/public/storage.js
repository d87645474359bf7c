/**
 * Creates a value that is persisted in localStorage, or only in memory if that is unavailable.
 * @template T
 * @param {string} key
 * @param {T} defaultValue
 * @returns {{get: () => T, set: (value: T) => void}}
 */
export function createStoredValue(key, defaultValue) {
  let value = defaultValue;
  try {
    value = JSON.parse(localStorage.getItem(key)) ?? defaultValue;
  } catch { /* storage is disabled */ }
  return {
    get: () => value,
    set(newValue) {
      value = newValue;
      try {
        localStorage.setItem(key, JSON.stringify(newValue));
      } catch { /* storage is disabled or full */ }
    },
  };
}
