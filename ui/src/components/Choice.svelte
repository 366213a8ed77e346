<script lang="ts" generics="Value extends string">
  let {
    label,
    names,
    value = $bindable(),
  }: { label: string; names: Record<Value, string>; value: Value } = $props();
</script>

<select class="field" aria-label={label} bind:value>
  {#each Object.entries<string>(names) as [option, name] (option)}
    <option value={option}>{name}</option>
  {/each}
</select>
