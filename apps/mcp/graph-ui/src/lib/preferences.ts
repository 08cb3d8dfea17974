import { createStore } from "./store";

function preference<T extends string>(name: string, allowed: readonly T[], usual: T) {
  const key = `waggle.${name}`;
  const store = createStore(allowed.find((each) => each === localStorage.getItem(key)) ?? usual);
  store.subscribe(() => localStorage.setItem(key, store.get()));
  return store;
}

export const THEMES = ["system", "light", "dark"] as const;
export const theme = preference("theme", THEMES, "system");
export const language = preference(
  "language",
  ["en", "ja"],
  navigator.language.startsWith("ja") ? "ja" : "en",
);

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
export const isDark = createStore(false);

function show(): void {
  const dark = theme.get() === "system" ? systemIsDark.matches : theme.get() === "dark";
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  document.documentElement.lang = language.get();
  isDark.set(dark);
}

systemIsDark.addEventListener("change", show);
theme.subscribe(show);
language.subscribe(show);
show();
