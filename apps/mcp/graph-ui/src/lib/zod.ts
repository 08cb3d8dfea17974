import * as z from "zod";

// Zod would otherwise try `new Function`, which the content security policy reports.
z.config({ jitless: true });

export { z };
