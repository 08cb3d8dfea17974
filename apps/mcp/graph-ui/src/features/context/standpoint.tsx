// Whose brief is shown: an agent's on which branch, in which folder, and in which client.
import { useEffect, useState } from "react";
import { Field } from "../../components/controls";
import { usePlaces } from "../../data/places";
import { t } from "../../i18n";
import { adjust, useAddress } from "../../lib/address";

const PAUSE_MS = 300;

function FolderField({ here, folders }: { here: string; folders: string[] }) {
  const { folder = "" } = useAddress();
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return;
    const timer = setTimeout(() => {
      adjust({ folder: typed });
      setTyped(undefined);
    }, PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <Field label={t("brief.folder")}>
      <input
        list="brief-folders"
        autoComplete="off"
        maxLength={512}
        placeholder={here === "." ? t("brief.root") : here}
        value={typed ?? folder}
        onChange={(event) => setTyped(event.target.value)}
      />
      <datalist id="brief-folders">
        {[".", ...folders].map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
    </Field>
  );
}

export function Standpoint() {
  const places = usePlaces();
  const { branch = "", folder, client = "" } = useAddress();
  if (!places) return null;
  const others = [...new Set([...places.branches, branch])].filter(
    (each) => each && each !== places.branch,
  );
  const clients = Object.entries(places.clients);
  return (
    <div className="standpoint">
      {(others.length > 0 || places.branch) && (
        <Field label={t("brief.branch")}>
          <select value={branch} onChange={(event) => adjust({ branch: event.target.value })}>
            <option value="">{places.branch || t("brief.defaultBranch")}</option>
            {others.map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
        </Field>
      )}
      {(places.has_repository || places.folders.length > 0 || folder) && (
        <FolderField here={places.folder} folders={places.folders} />
      )}
      {clients.length > 0 && (
        <Field label={t("brief.client")}>
          <select value={client} onChange={(event) => adjust({ client: event.target.value })}>
            <option value="">{t("brief.noClient")}</option>
            {clients.map(([name, title]) => (
              <option key={name} value={name}>
                {title}
              </option>
            ))}
          </select>
        </Field>
      )}
    </div>
  );
}
