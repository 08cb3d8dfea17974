import { afterEach, expect, test, vi } from "vitest";
import { instant } from "./days";

afterEach(() => vi.unstubAllEnvs());

test.each(["America/New_York", "Asia/Tokyo"])("a date alone never shifts in %s", (zone) => {
  vi.stubEnv("TZ", zone);
  expect(new Date(0).getTimezoneOffset()).not.toBe(0);
  for (const offset of ["Z", "+00:00", "+14:00", "-08:00"])
    expect(new Date(instant(`2020-10-01T00:00:00${offset}`)).getDate()).toBe(1);
  expect(instant("2026-11-03T02:30:00+00:00")).toBe(Date.UTC(2026, 10, 3, 2, 30));
});
