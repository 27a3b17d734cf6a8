import { createClient } from "@supabase/supabase-js";

import cases from "./_cases.cjs";

const connect = (url) => createClient(`${url}/supabase`, "key", { auth: { autoRefreshToken: false } });

export default cases({
  select: async (url) => (await connect(url).from("todos").select("id, title").eq("done", false).order("id").limit(2)).data,
  insert: async (url) => (await connect(url).from("todos").insert({ title: "é" }).select()).data,
  refused: async (url) => (await connect(url).from("secrets").select()).error,
  async signedIn(url) {
    const client = connect(url);
    const { data } = await client.auth.signInWithPassword({ email: "a@example.com", password: "secret" });
    return [data.user, (await client.rpc("whoami")).data];
  },
  invoked: async (url) => (await connect(url).functions.invoke("hello", { body: { name: "é" } })).data,
  download: async (url) => (await connect(url).storage.from("files").download("a b.txt")).data.text(),
});
