// The rules of `waggle/text/secrets.py`, for text that never reaches the server.

const REDACTED = "[redacted]";

const PRIVATE = /<private>.*?(?:<\/private>|$)/gis;
const TOKENS = [
  /(?:sk|rk)-(?=[A-Za-z_-]{0,60}\d|[a-z_-]{0,60}[A-Z])[\w-]{20,}/,
  /(?:sk|rk|whsec)_(?:live_|test_)?[A-Za-z0-9]{16,}/,
  /(?:gh[pousr]|hf|npm|gsk|shpat|dop_v1)_[A-Za-z0-9]{20,}/,
  /(?:github_pat_|glpat-|pypi-AgE|xox[abeprs]-|xapp-|ya29\.|GOCSPX-)[\w-]{16,}/,
  /(?:AKIA|ASIA)[A-Z0-9]{16}/,
  /AIza[\w-]{30,}/,
  /SG\.[\w-]{16,}\.[\w-]{16,}/,
  /eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/,
];
const KNOWN_FORMS = new RegExp(
  [
    /-----BEGIN[A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----(?:.*?-----END[A-Z ]{0,50}-----|.*)/.source,
    `(?<![\\w-])(?:${TOKENS.map(({ source }) => source).join("|")})`,
    /(?<=hooks\.slack\.com\/services\/)[A-Za-z0-9/]{20,}/.source,
  ].join("|"),
  "gs",
);
const URL_PASSWORD = /(:\/\/[^\s:/@]{0,200}:)(?![$<{[])[^\s/]{1,500}(?=@)/g;
const AUTHORIZATION = /\b((?:bearer|basic|token)[ \t]+)([\w.~+/=-]{16,})/gi;
const CURL_USER = /(\s(?:-u|--user)[ =]['"]?[A-Za-z][\w.@-]{0,100}:)(?![$<{])[^\s'"]{6,}/g;
const NAMED = [
  /(?<name>(?:pass(?:word|wd|phrase)|[_-](?:pass|pwd)|secret|token|credentials?|パスワード|トークン|APIキー|(?:api|access|secret|private|signing|encryption|account|auth|license|master)[_ -]?key|(?<!PRIMARY|FOREIGN|CACHE|SORT|PUBLIC|PARTITION)(?<key>_KEY))(?:[_-](?:base|value|prod|dev|test|\d))?)/,
  /(?<link>["'`]?[ \t]{0,8}(?:=>|:=|[=:：＝]|は|(?<=\s)is(?: now)?:?\s|(?<=\s))[ \t]{0,8})/,
  /(?:"(?<double>[^"'`\n]{1,500})"|'(?<single>[^"'`\n]{1,500})'|`(?<back>[^"'`\n]{1,500})`|(?<bare>[!#-&(-_a-~]{1,4000}))/,
]
  .map(({ source }) => source)
  .join("");
const REFERENCE =
  /^(?:[$<{[(%*=/~]|\.{1,3}\/|\.\.\.|https?:|[A-Z]+(?:_[A-Z0-9]{1,12})+$|[A-Za-z_][\w.]*[([]|(?:os|self|process|settings|config|env|secrets)\.)/;
const LITERAL = /^(?:none|null|true|false|str|string)$/i;

function looksRandom(value: string, shortest: number): boolean {
  const mixed = /\d/.test(value) && /[A-Za-z][A-Za-z\d]/.test(value);
  return value.length >= shortest && (mixed || (value.match(/[a-z][A-Z]/g)?.length ?? 0) >= 4);
}

function isSecret(value: string, name: string, link: string, quoted: boolean): boolean {
  const isPassword = /pass|^パスワード$/i.test(name);
  if (REFERENCE.test(value) || LITERAL.test(value)) return false;
  const shouted = /[A-Z]/.test(name) && !/[a-z]/.test(name);
  if (["=", ":=", "=>", "＝"].includes(link) || (link === ":" && (quoted || shouted))) {
    return value.length >= 4 && (isPassword || !/^\d+$/.test(value) || value.length > 8);
  }
  if (!link) return looksRandom(value, isPassword ? 10 : 16);
  return (isPassword && quoted) || looksRandom(value, isPassword ? 7 : 12);
}

function redactNamed(text: string): string {
  const pattern = new RegExp(NAMED, "gi");
  let [kept, from] = ["", 0];
  for (let match; (match = pattern.exec(text));) {
    const { name = "", link = "", key = "_KEY", double, single, back, bare = "" } = match.groups!;
    const quoted = double ?? single ?? back;
    const value = quoted ?? bare.replace(/[.,;)]+$/, "");
    // What is no secret may still hold one, as in "token API_KEY=…".
    pattern.lastIndex = match.index + name.length + link.length + (quoted ? 1 : 0);
    if (
      key === "_KEY" &&
      isSecret(value, name, link.replace(/["'`]/, "").trim(), Boolean(quoted))
    ) {
      kept += text.slice(from, pattern.lastIndex) + REDACTED;
      from = pattern.lastIndex += value.length;
    }
  }
  return kept + text.slice(from);
}

export function redact(text: string): string {
  return redactNamed(
    text
      .replace(PRIVATE, "[private]")
      .replace(KNOWN_FORMS, REDACTED)
      .replace(URL_PASSWORD, `$1${REDACTED}`)
      .replace(CURL_USER, `$1${REDACTED}`)
      .replace(AUTHORIZATION, (whole, scheme, value) =>
        looksRandom(value, 16) ? scheme + REDACTED : whole,
      ),
  );
}
