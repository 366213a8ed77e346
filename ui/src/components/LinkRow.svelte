<!-- @component A plugin in a list. All of the row but its controls leads to the plugin's details. -->
<script lang="ts">
  import type { Snippet } from "svelte";
  import PluginIcon from "./PluginIcon.svelte";

  interface Props {
    name: string;
    icon: string | null;
    onopen: () => void;
    /** Goes beside the name. */
    badges: Snippet;
    /** The line beneath the name. */
    children: Snippet;
    controls: Snippet;
  }

  let { name, icon, onopen, badges, children, controls }: Props = $props();
</script>

<li class="item row wrap">
  <PluginIcon {name} src={icon} size={36} />
  <div class="text">
    <div class="row">
      <button class="name" onclick={onopen}><strong class="one-line">{name}</strong></button>
      {@render badges()}
    </div>
    {@render children()}
  </div>
  <div class="controls row">{@render controls()}</div>
</li>

<style>
  li {
    position: relative;
  }

  li:first-child {
    border-start-start-radius: 9px;
    border-start-end-radius: 9px;
  }

  li:last-child {
    border-end-start-radius: 9px;
    border-end-end-radius: 9px;
  }

  li:has(.name:hover) {
    background: var(--surface-hover);
  }

  .text {
    flex: 1 1 130px;
  }

  strong {
    display: block;
  }

  .name::before {
    content: "";
    position: absolute;
    inset: 0;
  }

  .controls {
    position: relative;
    margin-left: auto;
  }
</style>
