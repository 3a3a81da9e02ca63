const circle = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";

const PATHS = {
  alert: "M10.3 4.5 2.8 17.5a2 2 0 0 0 1.7 3h15a2 2 0 0 0 1.7-3l-7.5-13a2 2 0 0 0-3.4 0zM12 9.5v4M12 17h.01",
  back: "M15 5l-7 7 7 7",
  bell: "M6 16v-5a6 6 0 0 1 12 0v5l1.5 2h-15zM10 21h4",
  calendar: "M4 6h16v14H4zM4 10.5h16M8.5 3.5v4M15.5 3.5v4",
  cancelled: `${circle}M5.7 5.7l12.6 12.6`,
  chart: "M4 4v16h16M9 16v-4M13.5 16V7.5M18 16v-6",
  check: "M5 12.5l4.5 4.5L19 7.5",
  clock: `${circle}M12 7.5V12l3 2`,
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  cross: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  device: "M9 3h6a2 2 0 0 1 2 2v14a2 2 0 0 1-2 2H9a2 2 0 0 1-2-2V5a2 2 0 0 1 2-2zM11 17.5h2",
  down: "M6 9.5l6 6 6-6",
  forward: "M9 5l7 7-7 7",
  grant: "M4 11V10a3 3 0 0 1 3-3h13M17 4l3 3-3 3M20 13v1a3 3 0 0 1-3 3H4M7 20l-3-3 3-3",
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 2.5h5L16 13h5",
  info: `${circle}M12 11v5M12 8h.01`,
  journal: "M5 3.5h14v17H5zM9 8h6M9 12h6M9 16h3",
  lock: "M5 11h14v9H5zM8 11V8a4 4 0 0 1 8 0v3",
  more: "M4 7h16M4 12h16M4 17h16",
  node: "M4 4h16v7H4zM4 13h16v7H4zM8 7.5h.01M8 16.5h.01",
  note: "M4 5h16v11H10l-4 4v-4H4z",
  offline:
    "M3 3l18 18M8.5 15.5a5 5 0 0 1 5-1.2M5.5 12a9.5 9.5 0 0 1 4-2.2M2.5 8.5a14 14 0 0 1 3.5-2.2M11 5a14 14 0 0 1 10.5 3.5M16 10.3a9.5 9.5 0 0 1 2.5 1.7M12 19h.01",
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM4.5 20a8 7 0 0 1 15 0",
  question: `${circle}M9.5 9.5a2.5 2.5 0 1 1 3.7 2.2c-.8.5-1.2 1-1.2 1.8M12 16.5h.01`,
  rule: "M12 3l7.5 3v5.5c0 4.5-3 8-7.5 9.5-4.5-1.5-7.5-5-7.5-9.5V6zM9 12l2 2 4-4",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l4.5 4.5",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M15 5a2 2 0 1 0 0 4 2 2 0 0 0 0-4zM9 15a2 2 0 1 0 0 4 2 2 0 0 0 0-4z",
  terminal: "M5 7l5 5-5 5M13 17h6",
  tool: "M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export const Spinner = () => <span class="spinner" aria-hidden="true" />;
