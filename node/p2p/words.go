package p2p

import "strings"

// wordList maps each byte of a secret to a word. It is sorted, and changing a
// word invalidates existing secrets.
var wordList = strings.Fields(`
acorn album almond anchor angel apple apron arrow atlas attic autumn bacon
badger bagel balloon bamboo banana banjo barrel basket beaver bishop blanket
blossom bottle bracelet bridge broom bubble bucket buffalo butter cabin cactus
camel candle canoe canyon captain carpet castle cherry chicken chimney circus
cloud cobra coconut coffee comet compass copper cotton cowboy crayon cricket
crystal cupcake curtain cushion daisy dentist diamond doctor dolphin domino
donkey dragon drum eagle eclipse elbow elephant emerald engine falcon feather
fiddle flag flamingo flute forest fossil fountain fox frog galaxy garden
garlic ghost giant ginger giraffe glacier glove goblin gold gorilla granite
grape guitar hammer hamster harvest hedgehog helmet hippo hockey honey horizon
hotel iceberg igloo insect island jacket jaguar jasmine jelly jigsaw jungle
kangaroo kayak ketchup kingdom kitchen kiwi koala ladder lagoon lantern laptop
lemon leopard library lion lizard lobster magnet mammoth mango maple marble
meadow mermaid mirror monkey mosquito mountain muffin museum mushroom mustard
napkin nectar needle noodle nutmeg oasis ocean octopus olive onion orange
ostrich otter oyster palace panda paper parrot peacock peanut pelican pencil
penguin pepper piano picnic pillow pilot pirate pizza planet pony popcorn
potato pretzel pumpkin puppet puzzle pyramid queen rabbit raccoon radio
rainbow raven ribbon river robot rocket ruby sailor salad salmon sandwich
scarf scooter shadow sheriff shovel silver skeleton snake soldier spider
spinach sponge squirrel statue sugar summer sunset swan teapot temple tennis
thunder tiger tomato tornado tractor trumpet tulip tunnel turtle umbrella
unicorn valley vanilla velvet village violin volcano waffle wagon walnut
walrus window winter wizard wolf yellow zebra zipper
`)
