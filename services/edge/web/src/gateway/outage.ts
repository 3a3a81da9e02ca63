import { t } from "../i18n";
import { basePath } from "../router";

/** Says why no socket opens, if that can be found out. A browser shows scripts nothing of a refused upgrade. */
export async function explainOutage(): Promise<string | undefined> {
  if (!navigator.onLine) return t("This device is offline.");
  const response = await fetch(`${basePath}/proxy-check`, { signal: AbortSignal.timeout(3000) }).catch(() => {});
  if (response?.status !== 403) return undefined;
  return t(
    "This page comes through a proxy that approvald does not trust. Add {address} to APPROVALD_EDGE_TRUSTED_PROXIES, and restart approvald.",
    { address: response.headers.get("X-Untrusted-Proxy") ?? "?" },
  );
}
