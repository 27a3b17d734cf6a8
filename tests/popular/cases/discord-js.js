import { EmbedBuilder, REST, Routes, SlashCommandBuilder } from "discord.js";

import { answer, mock } from "./_shared.js";

export default answer(async () => {
  const rest = new REST({ api: `${mock}/echo` }).setToken("token");
  const command = new SlashCommandBuilder().setName("ping").setDescription("Replies with Pong!");
  return [await rest.put(Routes.applicationCommands("1"), { body: [command] }), new EmbedBuilder().setTitle("é").setColor("Red").setURL("https://example.com")];
});
