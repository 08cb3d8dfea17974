// `waggle/model/times.py` is the server's counterpart.
const MIDNIGHT = /^(\d{4}-\d\d-\d\dT00:00:00)(?:Z|[+-][\d:]+)$/;

/** A time that is exactly midnight stands for its date, which begins at the viewer's midnight. */
export const instant = (time: string) => Date.parse(time.replace(MIDNIGHT, "$1"));
