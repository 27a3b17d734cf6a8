import { computed, createSSRApp, ref } from "vue";
import { renderToString } from "vue/server-renderer";

import { answer } from "./_shared.js";

function setup() {
  const items = ref(["a", "<é>"]);
  return { items, count: computed(() => items.value.length) };
}

export default answer(() => renderToString(createSSRApp({ setup, template: `<ul :title="count"><li v-for="item in items">{{ item }}</li></ul>` })));
