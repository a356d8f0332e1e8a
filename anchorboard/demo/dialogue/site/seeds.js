const SEEDS = [
  { name: "Runner bean", note: "Scarlet flowers, climbs to three metres", season: "spring", colour: "#c8553d" },
  { name: "Sunflower", note: "One tall stem, seed for the finches", season: "spring", colour: "#e0a21b" },
  { name: "Rainbow chard", note: "Cut it and it comes again", season: "summer", colour: "#a8457a" },
  { name: "Winter radish", note: "Black skin, keeps until March", season: "summer", colour: "#55617a" },
  { name: "Broad bean", note: "Stands through frost, crops in May", season: "autumn", colour: "#4f8f55" },
  { name: "Sweet pea", note: "Pick daily for more flowers", season: "autumn", colour: "#8a63d2" },
];
