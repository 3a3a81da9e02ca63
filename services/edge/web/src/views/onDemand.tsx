import { signal } from "@preact/signals";
import type { ComponentType } from "preact";
import { useEffect } from "preact/hooks";
import { t } from "../i18n";
import { Empty, Loading } from "../ui/parts";
import type { ViewProps } from "./places";

type Views = typeof import("./admin");

const views = signal<Views | "failed">();

function load(): void {
  import("./admin").then(
    (loaded) => {
      views.value = loaded;
    },
    () => {
      views.value = "failed";
    },
  );
}

/** Stands for a view of admin.ts, which is fetched when one is first shown. */
export function onDemand(name: keyof Views): ComponentType<ViewProps> {
  return (props) => {
    useEffect(load, []);
    if (!views.value) return <Loading />;
    if (views.value === "failed") return <NotLoaded />;
    const View: ComponentType<ViewProps> = views.value[name];
    return <View {...props} />;
  };
}

function NotLoaded() {
  return (
    <Empty top icon="offline" tone="warn" title={t("This part of the page could not be loaded")}>
      <p>{t("Check your connection. If approvald has been upgraded, a reload brings the new page.")}</p>
      <button type="button" class="button primary" onClick={() => location.reload()}>
        {t("Reload")}
      </button>
    </Empty>
  );
}
