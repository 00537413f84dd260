import "./ui.css";

export { Button } from "./Button";
export { CopyButton } from "./CopyButton";
export { Menu, type MenuItem } from "./Menu";
export { type Tab, Tabs } from "./Tabs";
export { TextInput } from "./TextInput";
