import { useQuery } from "@tanstack/react-query";
import { call } from "./http";
import { keyOf, useProject } from "./queries";
import type { Places } from "./types";

/** The project's branches and folders. A private copy has no checkout, and so none. */
export function usePlaces(): Places | undefined {
  const { workspace, project } = useProject();
  return useQuery({
    queryKey: [...keyOf(workspace), "places"],
    queryFn: () => call<Places>("GET", "places", { query: { project } }),
    enabled: !workspace.isPrivate,
  }).data;
}
