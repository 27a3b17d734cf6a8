import { buildSchema, graphql } from "graphql";

import { answer } from "./_shared.js";

const schema = buildSchema("type User { id: ID!, name: String } type Query { user(id: ID!): User }");
const rootValue = { user: async ({ id }) => ({ id, name: "é" }) };

export default answer(() => Promise.all(["{ user(id: 1) { id name } }", "{ user(id: 1) { nam } }", '{ __type(name: "User") { fields { name } } }'].map((source) => graphql({ schema, source, rootValue }))));
