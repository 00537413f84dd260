// The editor needs only anywidget's own API. Whatever else a host seems to offer may be absent, throw or never answer.

export function optional<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch {
    return undefined;
  }
}

export function optionalAnswer<T>(ask: () => T, patienceMs: number): Promise<Awaited<T> | undefined> {
  return new Promise((resolve) => {
    setTimeout(resolve, patienceMs);
    Promise.resolve(optional(ask)).then(resolve, () => resolve(undefined));
  });
}
