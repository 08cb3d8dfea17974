import { useMutation, useQuery } from "@tanstack/react-query";
import { EnglishDetail } from "../components/cause";
import { Button, Field } from "../components/controls";
import { InlineFailure } from "../components/states";
import { call, serverMode, signIn } from "../data/http";
import { client, needsKey } from "../data/queries";
import { t } from "../i18n";
import logo from "./logo.svg";

export function SignIn({ ended }: { ended: boolean }) {
  const { data: mode } = useQuery({ queryKey: ["mode"], queryFn: serverMode });
  const { mutate, error, isPending } = useMutation({
    mutationFn: (key: string) => {
      signIn(key);
      return call("GET", "session");
    },
    onSuccess: () => client.resetQueries(),
  });
  const isTeam = mode === "team";
  const refused = needsKey(error);
  return (
    <main className="entrance">
      <form
        className="card stack sign-in"
        onSubmit={(event) => {
          event.preventDefault();
          mutate(String(new FormData(event.currentTarget).get("key")));
        }}
      >
        <img src={logo} alt="" width={40} height={40} />
        <h1>{t(ended ? "failure.unauthorized" : "signIn.title")}</h1>
        <p className="faint">{t(isTeam ? "signIn.team" : "signIn.local")}</p>
        <Field label={t(isTeam ? "signIn.apiKey" : "signIn.key")}>
          <input name="key" type="password" required autoFocus autoComplete="off" />
        </Field>
        {error && refused ? (
          <div className="notice danger" role="alert">
            <strong>{t("signIn.refused")}</strong>
            {isTeam && <EnglishDetail text={error.message} />}
          </div>
        ) : (
          <InlineFailure error={error} />
        )}
        <Button type="submit" tone="primary" disabled={isPending}>
          {t("signIn.submit")}
        </Button>
      </form>
    </main>
  );
}
