import { print } from "graphql";
import { gql } from "graphql-tag";

import { answer } from "./_shared.js";

const fragment = gql`fragment Name on User { name }`;

export default answer(() => [print(gql`query ($id: ID = 5) { user(id: $id) { ...Name } } ${fragment}`), gql`{ a }` === gql`{  a  }`]);
