export function RunToolbar() {
  return null;
}

export function StatePane() {
  return null;
}

export function BreakpointsPane() {
  return null;
}

export function BreakpointCount() {
  return null;
}

export function TracePane() {
  return null;
}

export function TraceBar() {
  return null;
}

export function InputPane() {
  return null;
}
