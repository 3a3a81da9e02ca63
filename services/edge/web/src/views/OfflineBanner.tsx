import { useEffect, useState } from "preact/hooks";
import { connection } from "../gateway/api";
import { online, reconnect } from "../gateway/session";
import { t } from "../i18n";
import { live, refusal } from "../state/approvals";
import { me, reviews } from "../state/me";
import { Spinner } from "../ui/Icon";

// A break that is over this soon is not worth a banner.
const GRACE_MS = 800;

export function OfflineBanner() {
  const socket = connection.value;
  const down = !socket || socket.silent.value || (reviews(me.value) && !live.value && !refusal.value);
  const [overdue, setOverdue] = useState(false);
  useEffect(() => {
    setOverdue(false);
    if (!down) return;
    const timer = setTimeout(() => setOverdue(true), GRACE_MS);
    return () => clearTimeout(timer);
  }, [down]);
  if (!down || !overdue) return null;
  const retry = () => (socket?.silent.peek() ? socket.close() : reconnect());
  return (
    <div class="notice warn offline" role="alert" data-state="connection-error">
      <Spinner />
      <span>
        <strong>{online.value ? t("Reconnecting.") : t("This device is offline.")}</strong>{" "}
        {t("What you see may be out of date.")}
      </span>
      <button type="button" class="button small" onClick={retry}>
        {t("Try again")}
      </button>
    </div>
  );
}
