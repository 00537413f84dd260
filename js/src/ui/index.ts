export { Button } from "./Button";
export { CodeInput } from "./CodeInput";
export { CopyButton } from "./CopyButton";
export { Dropdown } from "./Dropdown";
export { Menu } from "./Menu";
export { type Tab, Tabs } from "./Tabs";
export { TextInput } from "./TextInput";
