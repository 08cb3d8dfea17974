import { useState } from "react";

/** The props that keep one of a command list's `values` highlighted, though they arrive late. */
export function useHighlight(values: string[]) {
  const [chosen, onValueChange] = useState("");
  return { value: values.includes(chosen) ? chosen : (values[0] ?? ""), onValueChange };
}
