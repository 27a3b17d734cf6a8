import { createSchema, createYoga } from "graphql-yoga";

const typeDefs = "type Query { hello(name: String): String } type Subscription { countdown(from: Int!): Int! }";
const countdown = {
  async *subscribe(_, { from }) {
    for (let left = from; left >= 0; left--) yield { countdown: left };
  },
};

export default createYoga({ schema: createSchema({ typeDefs, resolvers: { Query: { hello: (_, { name }) => `Hello, ${name}` }, Subscription: { countdown } } }) });
