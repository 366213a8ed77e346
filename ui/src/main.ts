import { mount } from "svelte";
import App from "./App.svelte";
import { attempt } from "./lib/state/notices.svelte";
import { connect } from "./lib/state/sync";
import "./styles/theme.css";
import "./styles/base.css";
import "./styles/controls.css";

// WebKit may run this before the style sheet has arrived, and plugin pages get their colours from that sheet.
addEventListener("load", () => {
  mount(App, { target: document.body });
  void attempt(connect);
});
