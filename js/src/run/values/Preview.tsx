import type { ChatLine, Contents } from "../../protocol";
import { count } from "../format";

export function Preview({ preview }: { preview: NonNullable<Contents["preview"]> }) {
  switch (preview.kind) {
    case "text":
      return (
        <pre class="dz-text">
          {preview.text}
          {preview.omitted > 0 && <span class="dz-muted"> … and {count(preview.omitted, "more character")}</span>}
        </pre>
      );
    case "image":
      return <img class="dz-image" alt="Preview of the value" src={preview.url} />;
    case "chat":
      return (
        <>
          {preview.omitted > 0 && <div class="dz-muted">{count(preview.omitted, "earlier message")}</div>}
          <Chat lines={preview.lines} />
        </>
      );
    case "table":
      return (
        <div class="dz-table">
          <table>
            <caption>{preview.caption}</caption>
            <thead>
              <tr>
                <td />
                {preview.columns.map((name, at) => (
                  <th key={at}>{name}</th>
                ))}
              </tr>
            </thead>
            <tbody>
              {preview.rows.map(([index, ...cells], row) => (
                <tr key={row}>
                  <th scope="row">{index}</th>
                  {cells.map((cell, at) => (
                    <td key={at}>{cell}</td>
                  ))}
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      );
  }
}

export function Chat({ lines }: { lines: ChatLine[] }) {
  return (
    <dl class="dz-chat">
      {lines.map(({ role, text }, at) => (
        <div key={at}>
          <dt>{role}</dt>
          <dd>{text}</dd>
        </div>
      ))}
    </dl>
  );
}
