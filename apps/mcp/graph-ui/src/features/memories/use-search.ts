import { useQuery } from "@tanstack/react-query";
import { useDeferredValue, useEffect, useMemo, useState } from "react";
import { containing, heirs } from "../../data/memory";
import { keyOf, useProject } from "../../data/queries";
import { useCommitted } from "../../lib/composition";

const PAUSE_MS = 200;

/** The typed letters match at once. What recall finds by meaning follows when typing pauses. */
export function useMatches(query: string, withHistory: boolean) {
  const { workspace, memories, byId } = useProject();
  const [paused, setPaused] = useState(query);
  useEffect(() => {
    const timer = setTimeout(() => setPaused(query), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [query]);
  const recalled = useQuery({
    queryKey: [...keyOf(workspace), "search", query, withHistory],
    queryFn: () => workspace.search(query, withHistory),
    enabled: query !== "" && query === paused,
  });
  const found = useMemo(() => {
    if (!query) return memories;
    // The old wording finds what replaced it.
    const seen = new Set<string>();
    const matching = containing(memories, query);
    const literal = [...new Set(matching.flatMap((each) => [...heirs(byId, each.id, seen), each]))];
    const ids = new Set(literal.map(({ id }) => id));
    return [...literal, ...(recalled.data ?? []).filter(({ id }) => !ids.has(id))];
  }, [memories, byId, query, recalled.data]);
  return { found, searching: query !== "" && recalled.isPending, error: recalled.error };
}

/** For a long list or a graph, which may lag behind the keys so that typing stays quick. */
export const useSearch = (typed: string, withHistory: boolean) =>
  useMatches(useDeferredValue(useCommitted(typed).trim()), withHistory);
