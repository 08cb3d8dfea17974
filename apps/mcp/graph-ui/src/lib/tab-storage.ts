import { createStore } from "./store";

/** Named values that outlast a reload, and stay in this tab. */
export function tabRecord<T>(name: string) {
  const key = `waggle.${name}`;
  const store = createStore<Record<string, T | undefined>>(
    JSON.parse(sessionStorage.getItem(key) ?? "{}"),
  );
  store.subscribe(() => {
    const text = JSON.stringify(store.get());
    sessionStorage.removeItem(key);
    try {
      if (text !== "{}") sessionStorage.setItem(key, text);
    } catch {
      // Where storage is full, they last as long as the page.
    }
  });
  return { ...store, put: (id: string, value?: T) => store.set({ ...store.get(), [id]: value }) };
}
