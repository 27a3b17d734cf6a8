import { DataTypes, Op, Sequelize } from "sequelize";

import { answer, ports } from "./_shared.js";

export default answer(async () => {
  const sequelize = new Sequelize(`postgres://user@127.0.0.1:${ports.postgres}/test`, { logging: false, databaseVersion: "16.0.0" });
  const Query = sequelize.define("Query", { sql: DataTypes.TEXT, parameters: DataTypes.TEXT }, { timestamps: false });
  const results = [await Query.create({ sql: "é" }), await Query.findAll({ where: { id: { [Op.gt]: 1 } }, order: [["sql", "DESC"]], limit: 2 })];
  await sequelize.close();
  return results;
});
