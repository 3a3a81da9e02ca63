import { useEffect, useState } from "preact/hooks";
import { goToProvider, providerName } from "../gateway/provider";
import { t } from "../i18n";
import { useTask } from "../ui/hooks";
import { Busy, Problem } from "../ui/parts";

const RETRY_MS = 3000;

/** The name of the sign-in provider, once it is known that there is one. */
export function useProviderName(): string | undefined {
  const [name, setName] = useState<string>();
  const [failures, setFailures] = useState(0);
  useEffect(() => {
    let retry = 0;
    providerName().then(setName, () => {
      retry = setTimeout(() => setFailures(failures + 1), RETRY_MS);
    });
    return () => clearTimeout(retry);
  }, [failures]);
  return name;
}

export function ProviderButton({ name }: { name: string }) {
  const task = useTask();
  return (
    <div class="panel stack">
      <Busy busy={task.busy} class="primary large" onClick={() => task.run(goToProvider)}>
        {t("Sign in with {name}", { name })}
      </Busy>
      <Problem>{task.error}</Problem>
    </div>
  );
}
