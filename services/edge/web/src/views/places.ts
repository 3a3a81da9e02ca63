// Every view but a request's own, in the order of the menu. web.go reads the paths from this file.

import type { ComponentType } from "preact";
import type { WhoAmIResponseJson } from "../gen/approvald/v1/device_pb";
import { t } from "../i18n";
import { audits, reviews } from "../state/me";
import type { IconName } from "../ui/Icon";
import { Grants } from "./Grants";
import { History } from "./History";
import { Inbox } from "./Inbox";
import { onDemand } from "./onDemand";
import { Settings } from "./Settings";

export interface ViewProps {
  me: WhoAmIResponseJson;
  version: string;
}

export interface Place {
  path: string;
  name: string;
  icon: IconName;
  view: ComponentType<ViewProps>;
  /** Whom it is offered to, if not everybody. approvald checks each call anyway. */
  for?(me: WhoAmIResponseJson): boolean;
}

const admins = (me: WhoAmIResponseJson) => !!me.admin;

export const PLACES: Place[] = [
  { path: "/", name: t("Inbox"), icon: "inbox", view: Inbox, for: reviews },
  { path: "/history", name: t("History"), icon: "clock", view: History },
  { path: "/grants", name: t("Grants"), icon: "grant", view: Grants },
  { path: "/overview", name: t("Overview"), icon: "chart", view: onDemand("Overview"), for: audits },
  { path: "/journal", name: t("Journal"), icon: "journal", view: onDemand("Journal"), for: audits },
  { path: "/rules", name: t("Rules"), icon: "rule", view: onDemand("Rules"), for: audits },
  { path: "/jobs", name: t("Jobs"), icon: "calendar", view: onDemand("Jobs"), for: admins },
  { path: "/devices", name: t("Devices"), icon: "device", view: onDemand("Devices"), for: admins },
  { path: "/people", name: t("People"), icon: "person", view: onDemand("People"), for: admins },
  { path: "/settings", name: t("Settings"), icon: "settings", view: Settings },
];
