import { useEffect, useState } from "preact/hooks";
import { t } from "../i18n";
import { route } from "../router";
import { Icon } from "../ui/Icon";
import { Link } from "../ui/parts";
import { Sheet } from "../ui/Sheet";
import type { Place } from "./places";

const PHONE_TABS = 5;

/** The links to the views. What a phone's tab bar has no room for goes into a sheet. */
export function Menu({
  places,
  current,
  counts,
}: {
  places: Place[];
  current: string;
  counts: Record<string, number>;
}) {
  const [open, setOpen] = useState(false);
  useEffect(() => setOpen(false), [route.value]);
  const rest = places.length > PHONE_TABS ? places.slice(PHONE_TABS - 1) : [];
  const badge = (count?: number) => !!count && <span class="count">{count}</span>;
  const link = ({ path, name, icon }: Place, style: string) => (
    <Link key={path} to={path} class={style} current={path === current}>
      <Icon name={icon} />
      {name}
      {badge(counts[path])}
    </Link>
  );
  return (
    <>
      {places.map((place) => link(place, rest.includes(place) ? "nav-link wide-only" : "nav-link"))}
      {rest.length > 0 && (
        <button
          type="button"
          class="nav-link phone-only"
          aria-haspopup="dialog"
          aria-current={rest.some(({ path }) => path === current) || undefined}
          onClick={() => setOpen(true)}
        >
          <Icon name="more" />
          {t("More")}
          {badge(rest.reduce((sum, { path }) => sum + (counts[path] ?? 0), 0))}
        </button>
      )}
      {open && (
        <Sheet title={t("More")} onClose={() => setOpen(false)}>
          <div class="sheet-body menu">{rest.map((place) => link(place, "row"))}</div>
        </Sheet>
      )}
    </>
  );
}
