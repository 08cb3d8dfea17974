import { Failure } from "../data/types";
import { t, tOr } from "../i18n";
import { language } from "../lib/preferences";

/** These codes cover many causes, and only the failure's own message says which. */
const OPEN_ENDED = [
  ...["validation_failed", "payload_too_large", "invalid_file", "store_failed"],
  ...["INVALID_ABHI", "ABHI_TOO_LARGE"],
];

/** Words that exist only in English. A page in another language shows them on request. */
export function EnglishDetail({ text }: { text: string }) {
  if (language.get() === "en") return <p className="detail">{text}</p>;
  return (
    <details className="detail">
      <summary>{t("failure.details")}</summary>
      <p lang="en">{text}</p>
    </details>
  );
}

/** What to do about a failure, chosen by its code. Its own message is written for programs. */
export function Cause({ error }: { error: Error }) {
  const { code = "", problem = "" } = error instanceof Failure ? error : {};
  const exact = tOr(`problem.${problem}`, "");
  const mend = exact || tOr(`mend.${code}`, "");
  return (
    <>
      {mend && <p>{mend}</p>}
      {!exact && (!mend || OPEN_ENDED.includes(code)) && <EnglishDetail text={error.message} />}
    </>
  );
}
