import type { ReactNode } from "react";
import { ActorPage } from "./actor/actor-page.tsx";
import { usePoll } from "./api.ts";
import { FleetPage } from "./fleet/fleet-page.tsx";
import { Header } from "./parts/header.tsx";
import { Banner, Empty } from "./parts/panel.tsx";
import { SignIn } from "./parts/sign-in.tsx";
import { useRoute } from "./route.ts";

export function App(): ReactNode {
  const { page, params } = useRoute();
  const { data: fleet, problem } = usePoll("fleet", {}, 1000);
  const { machine = "", key = "", step } = params;

  function view(): ReactNode {
    if (problem?.status === 401) return <SignIn />;
    if (!fleet) return <Empty>{problem ? "Nothing has been loaded yet." : "Loading…"}</Empty>;
    if (page !== "actor") return <FleetPage fleet={fleet} filters={params} />;
    return <ActorPage key={`${machine} ${key}`} id={{ machine, key }} step={step} />;
  }

  return (
    <>
      <Header fleet={fleet} problem={problem?.status} />
      <main>
        {problem && problem.status !== 401 && (
          <Banner tone="bad">
            {problem.status === 0 ? "Watchkeeper does not answer." : problem.message} What you see may be out
            of date. The page keeps trying.
          </Banner>
        )}
        {view()}
      </main>
    </>
  );
}
