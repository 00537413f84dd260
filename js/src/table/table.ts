import { signal } from "@preact/signals";
import { attempt, type Link } from "../link/link";
import type { OpenRow, TablePlace, TableQuery } from "../protocol";

/** One table's state in the page. It outlasts its views, which are made anew when the kernel updates the output. */
export class Table {
  readonly state;
  readonly query = signal<TableQuery>({});
  /** The place of the row that the keyboard is at. */
  readonly cursor = signal(0);
  readonly showsFlow = signal(true);
  readonly refusal = signal<string | null>(null);
  scrollTop = 0;
  /** False once the user has scrolled away from the cursor. */
  followsCursor = true;

  constructor(readonly link: Link) {
    this.state = link.topic("TableState");
  }

  ask(change: TableQuery): void {
    this.scrollTop = 0;
    this.moveTo(0);
    this.query.value = { ...this.query.value, ...change };
  }

  moveTo(place: number): void {
    this.followsCursor = true;
    this.cursor.value = place;
  }

  /** Ascending, then descending, then as the rows came. */
  sortBy(column: number): void {
    const { sort, descending } = this.query.value;
    if (sort !== column) this.ask({ sort: column, descending: false });
    else this.ask({ sort: descending ? null : column, descending: !descending });
  }

  isAt(place: TablePlace): boolean {
    const at = this.query.value.place;
    return at?.node === place.node && at.target === place.target && at.failed === place.failed;
  }

  togglePlace(place: TablePlace): void {
    this.ask({ place: this.isAt(place) ? null : place });
  }

  async open(request: Omit<OpenRow, "query">): Promise<void> {
    const place = await attempt(this.link.request("OpenRow", { ...request, query: this.query.value }), this.refusal);
    if (place !== undefined) this.moveTo(place);
  }

  async close(): Promise<void> {
    await attempt(this.link.request("CloseRow", {}), this.refusal);
  }
}

export function describePlace({ node, target, failed }: TablePlace): string {
  return target ? `took ${node} → ${target}` : `${failed ? "failed at" : "reached"} ${node}`;
}
