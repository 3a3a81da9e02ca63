import { language } from "../i18n";

/** approvald's own words for what a grant covers, in the page's language if it has them. */
export const summaryOf = ({ summary, summaryZh }: { summary?: string; summaryZh?: string }) =>
  (language === "zh" && summaryZh) || summary;
