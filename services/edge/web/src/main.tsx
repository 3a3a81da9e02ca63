import { render } from "preact";
import { type Session, session, startSession } from "./gateway/session";
import { announcement } from "./state/announce";
import { installServiceWorker } from "./state/push";
import { Icon } from "./ui/Icon";
import { Loading } from "./ui/parts";
import { guardButtonsFromTyping } from "./ui/typing";
import { Insecure, Pairing, SignIn, Unreachable, Unsupported } from "./views/Gates";
import { Shell } from "./views/Shell";

function gateFor(state: Session) {
  switch (state.phase) {
    case "insecure":
      return <Insecure />;
    case "unsupported":
      return <Unsupported cause={state.cause} />;
    case "signed-out":
      return <SignIn notice={state.notice} />;
    case "pairing":
      return <Pairing requestId={state.requestId} deviceId={state.deviceId} />;
    case "unreachable":
      return <Unreachable cause={state.cause} />;
    default:
      return <Loading />;
  }
}

function Announcer() {
  const { key, text, tone } = announcement.value ?? {};
  return (
    <div class="announcer" role="status">
      {text && (
        <p key={key} class={tone ? `toast ${tone}` : "visually-hidden"}>
          <Icon name={tone === "good" ? "check" : tone === "bad" ? "cross" : "info"} />
          <span class="clip">{text}</span>
        </p>
      )}
    </div>
  );
}

function App() {
  const state = session.value;
  return (
    <>
      {state.phase === "signed-in" ? (
        <Shell key={state.me.deviceId} me={state.me} version={state.version} />
      ) : (
        <main class="outside">{gateFor(state)}</main>
      )}
      <Announcer />
    </>
  );
}

guardButtonsFromTyping();
render(<App />, document.getElementById("app") as HTMLElement);
void startSession();
installServiceWorker();
