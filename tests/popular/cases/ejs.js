import ejs from "ejs";

import { answer, scratch } from "./_shared.js";

export default answer(() => {
  const root = scratch({ "page.ejs": "<% for (const user of users) { %><%- include('user', { user }) %><% } %>", "user.ejs": "<li><%= user %></li>" });
  return ejs.renderFile(`${root}/page.ejs`, { users: ["é", "<b>"] });
});
