import { useSignal } from "@preact/signals";
import { useEditor } from "../../editor";
import type { StoredRun } from "../../protocol";
import { Button } from "../../ui";
import { Refused } from "../Form";
import { useQuery } from "../query";
import { useRun } from "../run";

const MOST_LISTED = 200;

export function StoredRuns() {
  const editor = useEditor();
  const run = useRun();
  const refreshes = useSignal(0);
  const { answer, refusal } = useQuery("ListRuns", {}, refreshes.value);
  const wanted = run.filter.value.trim().toLowerCase();
  const runs = answer?.filter((each) =>
    `${each.run_id} ${each.partition ?? ""} ${each.graph} ${each.status}`.toLowerCase().includes(wanted),
  );
  const open = async ({ run_id, partition }: StoredRun, follow: boolean) => {
    await editor.link.request("OpenRun", { run_id, partition });
    run.following.value = follow;
    run.filter.value = "";
    run.traceView.value = "steps";
    editor.sideTab.value = "state";
  };
  return (
    <>
      <Refused reason={refusal} />
      <table class="dz-runs" aria-label="Stored runs">
        <thead>
          <tr>
            <th>Run</th>
            <th>Partition</th>
            <th>Graph</th>
            <th>Status</th>
            <th>Updated</th>
            <td>
              <Button kind="quiet" onClick={() => refreshes.value++}>
                Refresh
              </Button>
            </td>
          </tr>
        </thead>
        <tbody>
          {runs?.slice(0, MOST_LISTED).map((each) => (
            <tr key={`${each.partition} ${each.run_id}`} aria-current={each.run_id === run.state.value?.run_id}>
              <td class="dz-code">{each.run_id}</td>
              <td>{each.partition}</td>
              <td>{each.graph}</td>
              <td>{each.status}</td>
              <td>{each.updated !== null && new Date(each.updated * 1000).toLocaleString()}</td>
              <td>
                <Button label={`Open ${each.run_id}`} onClick={() => editor.attempt(open(each, false))}>
                  Open
                </Button>{" "}
                <Button label={`Follow ${each.run_id}`} onClick={() => editor.attempt(open(each, true))}>
                  Follow
                </Button>
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {runs?.length === 0 && <p class="dz-empty">{wanted ? "No run matches the filter." : "The store has no runs."}</p>}
      {runs && runs.length > MOST_LISTED && (
        <p class="dz-empty">These are the latest {MOST_LISTED}. Filter to find others.</p>
      )}
    </>
  );
}
